// FLAGS: --cost size

// CHECK-LABEL: @tested_twice
// CHECK: scf.if %c
// CHECK-NEXT: memref.store %x
// CHECK-NEXT: else
// CHECK-NEXT: memref.store %y
// CHECK-NOT: scf.if
func.func @tested_twice(%c: i1, %x: i8, %y: i8, %m: memref<i8>) {
  scf.if %c {
    scf.if %c {
      memref.store %x, %m[] : memref<i8>
    }
  } else {
    %chosen = arith.select %c, %x, %y : i8
    memref.store %chosen, %m[] : memref<i8>
  }
  return
}

// Only the second test can fail.
// CHECK-LABEL: @within_bounds
// CHECK: affine.if
// CHECK-NOT: affine.if
func.func @within_bounds(%x: i8, %m: memref<64xi8>) {
  affine.for %i = 0 to 64 {
    affine.if affine_set<(d) : (63 - d >= 0)>(%i) {
      affine.if affine_set<(d) : (62 - d >= 0)>(%i) {
        affine.store %x, %m[%i] : memref<64xi8>
      }
    }
  }
  return
}

// The condition is still unknown after the branch.
// CHECK-LABEL: @yielded
// CHECK-NOT: return %true
// CHECK-NOT: return %false
func.func @yielded(%c: i1) -> i1 {
  %r = scf.if %c -> i1 {
    scf.yield %c : i1
  } else {
    scf.yield %c : i1
  }
  return %r : i1
}
