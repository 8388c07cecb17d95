// FIRES: my-empty-loop
func.func @test(%a: index, %b: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c50 = arith.constant 50 : index
  %r = scf.for %i = %c50 to %c2 step %c1 iter_args(%s = %a) -> (index) {
    %m = affine.min affine_map<(d0)[s0, s1] -> (d0, s0, s1)>(%i)[%a, %b]
    scf.yield %m : index
  }
  %d = arith.subi %a, %b : index
  return %r, %d : index, index
}

// -----

// FIRES: my-single-trip-loop
func.func @tiles() {
  %0 = arith.constant 4 : index
  affine.for %i = 0 to 8 step 4 {
    vector.print %0 : index
  }
  affine.for %i = 8 to 10 step 4 {
    %size = affine.apply affine_map<(d0) -> (-d0 + 10)>(%i)
    vector.print %size : index
  }
  return
}

// -----

// FIRES: my-unchanged-carried-value
func.func @test(%x: index, %y: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %y) -> (index, index) {
    %s:2 = scf.for %j = %c0 to %c2 step %c1 iter_args(%p = %b, %q = %a) -> (index, index) {
      %next = arith.muli %p, %c3 : index
      scf.yield %next, %q : index, index
    }
    scf.yield %s#0, %s#1 : index, index
  }
  return %r#0, %r#1 : index, index
}

// -----

// FIRES: my-repeated-carried-value
func.func @test(%x: i8) -> (i8, i8) {
  %r:2 = affine.for %i = 0 to 3 iter_args(%a = %x, %b = %x) -> (i8, i8) {
    %s = arith.muli %a, %b : i8
    affine.yield %s, %s : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// FIRES: my-same-in-both-arms
func.func @test(%c: i1, %x: i8) -> i8 {
  %r = scf.if %c -> (i8) {
    scf.yield %x : i8
  } else {
    scf.yield %x : i8
  }
  return %r : i8
}

// -----

// FIRES: my-if-to-select
func.func @test(%c: i1, %x: i8, %y: i8) -> i8 {
  %r = scf.if %c -> (i8) {
    scf.yield %x : i8
  } else {
    scf.yield %y : i8
  }
  return %r : i8
}

// -----

// FIRES: my-nested-ifs
func.func @test(%c: i1, %d: i1, %x: i8) {
  scf.if %c {
    scf.if %d {
      vector.print %x : i8
    }
  }
  return
}

// -----

// FIRES: my-inline-region
func.func @test(%x: i8) -> i8 {
  %r = scf.execute_region -> (i8) {
    %y = arith.muli %x, %x : i8
    scf.yield %y : i8
  }
  return %r : i8
}

// -----

// FIRES: my-while-never-repeats
func.func @test(%x: i8) -> (i8, i8) {
  %c0 = arith.constant 0 : i8
  %r:2 = scf.while (%i = %c0, %a = %x) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %c0 : i8
    %b = arith.muli %a, %a : i8
    scf.condition(%more) %i, %b : i8, i8
  } do {
  ^bb0(%j: i8, %c: i8):
    scf.yield %c0, %c : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// FIRES: my-empty-parallel-loop
func.func @test(%m: memref<4xi8>, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c1) to (%c0) step (%c1) {
    memref.store %x, %m[%i] : memref<4xi8>
  }
  affine.parallel (%i, %j) = (0, 2) to (4, 2) {
    affine.store %x, %m[%i] : memref<4xi8>
  }
  return
}

// -----

// FIRES: my-single-trip-parallel-loop
func.func @test(%m: memref<4xi8>, %x: i8) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%c1) to (%c2) step (%c2) {
    memref.store %x, %m[%i] : memref<4xi8>
  }
  affine.parallel (%i, %j) = (0, 2) to (1, 4) step (1, 2) {
    affine.store %x, %m[%i + %j] : memref<4xi8>
  }
  return
}

// -----

// FIRES: my-condition-holds
func.func @yielded(%c: i1) -> i1 {
  %r = scf.if %c -> (i1) {
    scf.yield %c : i1
  } else {
    scf.yield %c : i1
  }
  return %r : i1
}
