// These types have no infinity, and f8E5M2 does not hold every f6E2M3FN.

// CHECK-LABEL: func.func @min_nan
// CHECK: arith.minimumf
func.func @min_nan(%x: f8E4M3FN) -> f8E4M3FN {
  %c = arith.constant 0x7F : f8E4M3FN
  %r = arith.minimumf %x, %c : f8E4M3FN
  return %r : f8E4M3FN
}

// CHECK-LABEL: func.func @max6
// CHECK: arith.maxnumf
func.func @max6(%x: f4E2M1FN) -> f4E2M1FN {
  %c = arith.constant 6.0 : f4E2M1FN
  %r = arith.maxnumf %x, %c : f4E2M1FN
  return %r : f4E2M1FN
}

// CHECK-LABEL: func.func @back6
// CHECK: arith.extf
// CHECK: arith.truncf
func.func @back6(%x: f6E2M3FN) -> f6E2M3FN {
  %w = arith.extf %x : f6E2M3FN to f8E5M2
  %r = arith.truncf %w : f8E5M2 to f6E2M3FN
  return %r : f6E2M3FN
}
