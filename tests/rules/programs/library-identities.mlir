// FLAGS: --cost size

// CHECK-LABEL: @undone
// CHECK-NEXT: return %x
func.func @undone(%x: i32, %y: i32) -> i32 {
  %sum = arith.addi %y, %x : i32
  %back = arith.subi %sum, %y : i32
  %flipped = arith.xori %back, %y : i32
  %r = arith.xori %y, %flipped : i32
  return %r : i32
}

// CHECK-LABEL: @constants_gather
// CHECK-NEXT: arith.constant -5
// CHECK-NEXT: arith.subi
// CHECK-NEXT: return
func.func @constants_gather(%x: i8) -> i8 {
  %c2 = arith.constant 2 : i8
  %c3 = arith.constant 3 : i8
  %c4 = arith.constant 4 : i8
  %a = arith.addi %x, %c3 : i8
  %b = arith.subi %c2, %a : i8
  %r = arith.subi %b, %c4 : i8
  return %r : i8
}

// CHECK-LABEL: @offsets_gather
// CHECK-NEXT: arith.constant
// CHECK-NEXT: %x
// CHECK-NEXT: return
func.func @offsets_gather(%x: i8) -> i8 {
  %c7 = arith.constant 7 : i8
  %c9 = arith.constant 9 : i8
  %a = arith.subi %x, %c7 : i8
  %b = arith.addi %c9, %a : i8
  %r = arith.subi %b, %c7 : i8
  return %r : i8
}

// CHECK-LABEL: @factored
// CHECK-COUNT-2: arith.addi
// CHECK-NEXT: arith.muli
// CHECK-NEXT: return
func.func @factored(%x: i8, %a: i8, %b: i8, %c: i8) -> i8 {
  %xa = arith.muli %x, %a : i8
  %xb = arith.muli %b, %x : i8
  %xc = arith.muli %x, %c : i8
  %two = arith.addi %xa, %xb : i8
  %r = arith.addi %two, %xc : i8
  return %r : i8
}

// CHECK-LABEL: @shared_after_regrouping
// CHECK-COUNT-2: arith.addi
// CHECK-NEXT: return
func.func @shared_after_regrouping(%x: i32, %y: i32, %z: i32) -> (i32, i32) {
  %xz = arith.addi %x, %z : i32
  %xy = arith.addi %x, %y : i32
  %xyz = arith.addi %xy, %z : i32
  return %xz, %xyz : i32, i32
}

// CHECK-LABEL: @index_dialect
// CHECK-NEXT: return %x
func.func @index_dialect(%x: index, %y: index) -> index {
  %sum = index.add %x, %y
  %r = index.sub %sum, %y
  return %r : index
}

// Negative infinity is an identity of maximumf, but maxnumf gives it for a NaN.
// CHECK-LABEL: @float_identities
// CHECK-NOT: arith.maximumf
// CHECK: arith.maxnumf %x
func.func @float_identities(%x: f32) -> f32 {
  %floor = arith.constant 0xFF800000 : f32
  %once = arith.negf %x : f32
  %twice = arith.negf %once : f32
  %same = arith.maximumf %twice, %floor : f32
  %r = arith.maxnumf %same, %floor : f32
  return %r : f32
}

// Either zero would be right. The one that is already there is also exact for a positive factor.
// CHECK-LABEL: func.func @times_negative_zero
// CHECK-NEXT: [[ZERO:%.*]] = arith.constant -0.0
// CHECK-NEXT: return [[ZERO]]
func.func @times_negative_zero(%x: f32) -> f32 {
  %zero = arith.constant -0.0 : f32
  %r = arith.mulf %x, %zero fastmath<nnan,nsz> : f32
  return %r : f32
}
