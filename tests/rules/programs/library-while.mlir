// FLAGS: --cost size

// The limit is carried round unchanged, and nothing reads the sum.
// CHECK-LABEL: @sheds_values
// CHECK: scf.while (%i = %x) : (i8) -> i8
// CHECK-NEXT: arith.cmpi ult, %i, %n
// CHECK-NOT: arith.muli
func.func @sheds_values(%x: i8, %n: i8) -> (i8, i8) {
  %c1 = arith.constant 1 : i8
  %r:3 = scf.while (%i = %x, %limit = %n, %sum = %x) : (i8, i8, i8) -> (i8, i8, i8) {
    %more = arith.cmpi ult, %i, %limit : i8
    scf.condition(%more) %sum, %i, %limit : i8, i8, i8
  } do {
  ^bb0(%s: i8, %j: i8, %l: i8):
    %next = arith.addi %j, %c1 : i8
    %t = arith.muli %s, %j : i8
    scf.yield %next, %l, %t : i8, i8, i8
  }
  return %r#1, %r#2 : i8, i8
}

// Two values that change places are both carried.
// CHECK-LABEL: @swapped
// CHECK: scf.while (%a = %x, %b = %y)
func.func @swapped(%x: i8, %y: i8) -> i8 {
  %r:2 = scf.while (%a = %x, %b = %y) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi ult, %a, %b : i8
    scf.condition(%more) %a, %b : i8, i8
  } do {
  ^bb0(%c: i8, %d: i8):
    scf.yield %d, %c : i8, i8
  }
  return %r#0 : i8
}

// A loop that may not end stays, though nothing of it is used.
// CHECK-LABEL: @endless
// CHECK: scf.while
func.func @endless(%c: i1, %x: i8) {
  %r = scf.while (%a = %x) : (i8) -> i8 {
    scf.condition(%c) %a : i8
  } do {
  ^bb0(%b: i8):
    scf.yield %b : i8
  }
  return
}
