//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// func Lines(address uintptr, count int)
TEXT ·Lines(SB), NOSPLIT, $0-16
	MOVD address+0(FP), R0
	MOVD count+8(FP), R1
	B    test

next:
	PRFM (R0), PLDL2KEEP
	ADD  $const_LineSize, R0

test:
	SUBS $1, R1
	BGE  next
	RET
