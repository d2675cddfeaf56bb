/* Which logs show that a build would fail again. */
#include "compiler/drivers/failure.h"

#include <criterion/criterion.h>

Test(failure, what_a_device_lacks_it_will_lack_next_time)
{
    cr_expect(log_blames_input("-cl-std asks for 2.1, but the device doesn't support that"));
    cr_expect(log_blames_input("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT is not set for device cpu"));
    cr_expect(log_blames_input("this driver does not support linking programs"));
}

Test(failure, a_shortage_or_a_log_with_no_cause_may_pass)
{
    cr_expect_not(log_blames_input("Device cpu failed to build the program"));
    cr_expect_not(log_blames_input("error: No space left on device"));
    cr_expect_not(log_blames_input("error: cannot rename the file: Operation not supported"));
}
