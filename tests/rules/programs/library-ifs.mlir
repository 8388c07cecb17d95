// FLAGS: --cost size

// CHECK-LABEL: @side_by_side
// CHECK-NEXT: scf.if %c
// CHECK-NEXT: vector.print %x
// CHECK-NEXT: vector.print %y
// CHECK-NOT: scf.if
func.func @side_by_side(%c: i1, %x: i8, %y: i8) {
  scf.if %c { vector.print %x : i8 }
  scf.if %c { vector.print %y : i8 }
  return
}

// The inner test is poison for some values that fail the outer one, so an `andi` would be wrong.
// CHECK-LABEL: @nested
// CHECK: arith.select
// CHECK-NEXT: scf.if
// CHECK-NOT: scf.if
func.func @nested(%x: i8, %bits: i8) {
  %c8 = arith.constant 8 : i8
  %fits = arith.cmpi ult, %bits, %c8 : i8
  scf.if %fits {
    %high = arith.shrui %x, %bits : i8
    %is_odd = arith.trunci %high : i8 to i1
    scf.if %is_odd { vector.print %x : i8 }
  }
  return
}

// Both halves of a joined test are known under it.
// CHECK-LABEL: @joined_facts
// CHECK-NOT: arith.minsi
// CHECK: vector.print %a
func.func @joined_facts(%a: index, %b: index, %c: index) {
  %false = arith.constant false
  %first = arith.cmpi slt, %a, %b : index
  %second = arith.cmpi slt, %b, %c : index
  %both = arith.select %first, %second, %false : i1
  scf.if %both {
    %least = arith.minsi %a, %c : index
    vector.print %least : index
  }
  return
}
