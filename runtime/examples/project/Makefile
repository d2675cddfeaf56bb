# A program that ships its kernels in a bundle beside it: `make && ./saxpy saxpy.kiln`.
CFLAGS += $(shell pkg-config --cflags kiln)
LDLIBS += $(shell pkg-config --libs kiln)

all: saxpy saxpy.kiln

saxpy.kiln: $(if $(wildcard saxpy.kiln.d),,always)
	kiln build kernels -o $@ --depfile $@.d

.PHONY: always
-include saxpy.kiln.d
