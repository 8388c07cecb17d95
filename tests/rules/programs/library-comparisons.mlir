// FLAGS: --cost size

// CHECK-LABEL: @negated
// CHECK-NEXT: arith.cmpi uge, %x, %y
// CHECK-NEXT: return
func.func @negated(%x: i16, %y: i16) -> i1 {
  %true = arith.constant true
  %less = arith.cmpi ult, %x, %y : i16
  %r = arith.xori %less, %true : i1
  return %r : i1
}

// CHECK-LABEL: @minimum
// CHECK-NEXT: arith.minsi
// CHECK-NEXT: return
func.func @minimum(%x: i32, %y: i32) -> i32 {
  %greater = arith.cmpi sgt, %x, %y : i32
  %r = arith.select %greater, %y, %x : i32
  return %r : i32
}

// CHECK-LABEL: @widened_and_cut
// CHECK-NEXT: arith.extsi %x : i8 to i16
// CHECK-NEXT: return
func.func @widened_and_cut(%x: i8) -> i16 {
  %wide = arith.extsi %x : i8 to i64
  %r = arith.trunci %wide : i64 to i16
  return %r : i16
}

// CHECK-LABEL: @only_a_lossless_round_trip_goes
// CHECK-COUNT-2: arith.index_cast
// CHECK-NEXT: return {{.*}}, %y
func.func @only_a_lossless_round_trip_goes(%x: index, %y: i16) -> (index, i16) {
  %short = arith.index_cast %x : index to i16
  %cut = arith.index_cast %short : i16 to index
  %long = arith.index_cast %y : i16 to index
  %same = arith.index_cast %long : index to i16
  return %cut, %same : index, i16
}
