// FIRES: my-unchanged-while-value
func.func @test(%x: i8, %y: i8) -> (i8, i8) {
  %c1 = arith.constant 1 : i8
  %r:2 = scf.while (%a = %x, %b = %y) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi ult, %a, %b : i8
    scf.condition(%more) %b, %a : i8, i8
  } do {
  ^bb0(%d: i8, %c: i8):
    %e = arith.addi %c, %c1 : i8
    scf.yield %e, %d : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// FIRES: my-invariant-while-result
func.func @test(%x: i8, %y: i8) -> i8 {
  %r = scf.while (%a = %x) : (i8) -> i8 {
    %more = arith.cmpi ult, %a, %y : i8
    scf.condition(%more) %y : i8
  } do {
  ^bb0(%b: i8):
    scf.yield %b : i8
  }
  return %r : i8
}

// -----

// FIRES: my-known-while-condition
func.func @test(%x: i8, %y: i8) -> i1 {
  %r = scf.while (%a = %x) : (i8) -> i1 {
    %more = arith.cmpi ult, %a, %y : i8
    scf.condition(%more) %more : i1
  } do {
  ^bb0(%b: i1):
    %d = arith.select %b, %y, %x : i8
    scf.yield %d : i8
  }
  return %r : i1
}
