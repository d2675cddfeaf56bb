# A program that ships its kernels in a bundle beside it: `make && ./saxpy saxpy.kiln`.
CFLAGS += $(shell pkg-config --cflags kiln)
LDLIBS += $(shell pkg-config --libs kiln)

all: saxpy saxpy.kiln

saxpy.kiln:
	kiln build kernels -o $@ --depfile $@.d

-include saxpy.kiln.d
