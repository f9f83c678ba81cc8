package main

// Types of values, and of a block that takes and leaves none.
const (
	valueI32  = 0x7f
	valueV128 = 0x7b
	typeEmpty = 0x40
)

// Instructions of one byte.
const (
	wasmUnreachable  = 0x00
	wasmBlock        = 0x02
	wasmLoop         = 0x03
	wasmEnd          = 0x0b
	wasmBr           = 0x0c
	wasmBrIf         = 0x0d
	wasmReturn       = 0x0f
	wasmCallIndirect = 0x11
	localGet         = 0x20
	localSet         = 0x21
	localTee         = 0x22
	globalGet        = 0x23
	i32Load          = 0x28
	i32Const         = 0x41
	i32LtS           = 0x48
	i32GeS           = 0x4e
	i32Add           = 0x6a
	i32Shl           = 0x74
	i32ShrU          = 0x76
	i64Shl           = 0x86
	i64ShrU          = 0x88
	simdPrefix       = 0xfd
)

// A simdOp is the number that follows simdPrefix.
type simdOp int

const (
	v128Load         simdOp = 0x00
	v128Load8x8S     simdOp = 0x01
	v128Load16x4S    simdOp = 0x03
	v128Load16x4U    simdOp = 0x04
	v128Load16Splat  simdOp = 0x08
	v128Load32Splat  simdOp = 0x09
	v128Load64Splat  simdOp = 0x0a
	v128Store        simdOp = 0x0b
	v128Const        simdOp = 0x0c
	i8x16Shuffle     simdOp = 0x0d
	i32x4Splat       simdOp = 0x11
	i32x4ExtractLane simdOp = 0x1b
	i32x4ReplaceLane simdOp = 0x1c
	i64x2ExtractLane simdOp = 0x1d
	i64x2ReplaceLane simdOp = 0x1e
	i8x16Eq          simdOp = 0x23
	i8x16LtS         simdOp = 0x25
	i32x4Eq          simdOp = 0x37
	i32x4LtS         simdOp = 0x39
	i32x4GtS         simdOp = 0x3b
	f32x4Eq          simdOp = 0x41
	f32x4Lt          simdOp = 0x43
	f32x4Le          simdOp = 0x45
	f64x2Eq          simdOp = 0x47
	f64x2Lt          simdOp = 0x49
	f64x2Le          simdOp = 0x4b
	v128And          simdOp = 0x4e
	v128Or           simdOp = 0x50
	v128Xor          simdOp = 0x51
	v128Bitselect    simdOp = 0x52
	v128Load32Lane   simdOp = 0x56
	v128Load64Lane   simdOp = 0x57
	v128Store32Lane  simdOp = 0x5a
	v128Store64Lane  simdOp = 0x5b
	v128Load32Zero   simdOp = 0x5c
	v128Load64Zero   simdOp = 0x5d
	f32x4Demote      simdOp = 0x5e
	f64x2PromoteLow  simdOp = 0x5f
	i8x16Abs         simdOp = 0x60
	i8x16NarrowS     simdOp = 0x65
	f32x4Ceil        simdOp = 0x67
	f32x4Floor       simdOp = 0x68
	f32x4Trunc       simdOp = 0x69
	f32x4Nearest     simdOp = 0x6a
	i8x16Add         simdOp = 0x6e
	i8x16Sub         simdOp = 0x71
	f64x2Ceil        simdOp = 0x74
	f64x2Floor       simdOp = 0x75
	i8x16MinS        simdOp = 0x76
	i8x16MinU        simdOp = 0x77
	i8x16MaxS        simdOp = 0x78
	i8x16MaxU        simdOp = 0x79
	f64x2Trunc       simdOp = 0x7a
	i32x4AddPairsS   simdOp = 0x7e
	i16x8NarrowU     simdOp = 0x86
	i16x8ExtendLowS  simdOp = 0x87
	i16x8ExtendLowU  simdOp = 0x89
	i16x8Shl         simdOp = 0x8b
	i16x8ShrS        simdOp = 0x8c
	i16x8Add         simdOp = 0x8e
	f64x2Nearest     simdOp = 0x94
	i16x8MulLowS     simdOp = 0x9c
	i16x8MulHighS    simdOp = 0x9d
	i32x4ExtendLowS  simdOp = 0xa7
	i32x4ExtendLowU  simdOp = 0xa9
	i32x4Shl         simdOp = 0xab
	i32x4ShrU        simdOp = 0xad
	i32x4Add         simdOp = 0xae
	i32x4Sub         simdOp = 0xb1
	i32x4Mul         simdOp = 0xb5
	i32x4MinS        simdOp = 0xb6
	i32x4MinU        simdOp = 0xb7
	i32x4MaxS        simdOp = 0xb8
	i32x4MaxU        simdOp = 0xb9
	i32x4Dot         simdOp = 0xba
	i64x2ExtendLowS  simdOp = 0xc7
	i64x2ExtendLowU  simdOp = 0xc9
	i64x2Shl         simdOp = 0xcb
	i64x2ShrU        simdOp = 0xcd
	i64x2Add         simdOp = 0xce
	i64x2Sub         simdOp = 0xd1
	i64x2Eq          simdOp = 0xd6
	i64x2LtS         simdOp = 0xd8
	i64x2MulLowU     simdOp = 0xde
	f32x4Sqrt        simdOp = 0xe3
	f32x4Add         simdOp = 0xe4
	f32x4Sub         simdOp = 0xe5
	f32x4Mul         simdOp = 0xe6
	f32x4Div         simdOp = 0xe7
	f32x4Min         simdOp = 0xe8
	f32x4Max         simdOp = 0xe9
	f32x4Pmin        simdOp = 0xea
	f32x4Pmax        simdOp = 0xeb
	f64x2Sqrt        simdOp = 0xef
	f64x2Add         simdOp = 0xf0
	f64x2Sub         simdOp = 0xf1
	f64x2Mul         simdOp = 0xf2
	f64x2Div         simdOp = 0xf3
	f64x2Min         simdOp = 0xf4
	f64x2Max         simdOp = 0xf5
	f64x2Pmin        simdOp = 0xf6
	f64x2Pmax        simdOp = 0xf7
	i32x4TruncSatS   simdOp = 0xf8
	f32x4ConvertS    simdOp = 0xfa

	// These belong to relaxed SIMD.
	f32x4RelaxedMadd simdOp = 0x105
	f64x2RelaxedMadd simdOp = 0x107
	i16x8RelaxedDot  simdOp = 0x112
)
