kernel void every(global uchar *tensor, uint stride, uint step, uint offset, global int *zeros,
                  local int *room, global int *nothing, float one)
{
}
