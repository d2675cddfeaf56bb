# A program that ships its kernels in a bundle beside it: `make && ./saxpy saxpy.kiln`.
saxpy: CFLAGS += $(shell pkg-config --cflags kiln)
saxpy: LDLIBS += $(shell pkg-config --libs kiln)

all: saxpy saxpy.kiln

saxpy.kiln: $(if $(wildcard saxpy.kiln.d),,always)
	kiln build kernels -o $@ --depfile $@.d

# This one knows nothing of Kiln.
scale: scale.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< -lOpenCL -o $@

.PHONY: always
-include saxpy.kiln.d
