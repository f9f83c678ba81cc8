//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// func Lines(address uintptr, count int)
TEXT ·Lines(SB), NOSPLIT, $0-16
	MOVQ address+0(FP), AX
	MOVQ count+8(FP), CX
	JMP  test

next:
	PREFETCHT1 (AX)
	ADDQ       $const_LineSize, AX

test:
	DECQ CX
	JGE  next
	RET
