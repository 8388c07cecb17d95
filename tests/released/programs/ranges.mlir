// FIRES: my-compare-range
func.func @test(%x0: i32, %n0: index, %x1: i32, %x2: i32) -> i32 {
  %c0 = arith.constant 3 : index
  %n1 = arith.minsi %n0, %c0 : index
  %c1 = arith.constant -1 : index
  %n2 = arith.maxsi %n1, %c1 : index
  %c2 = arith.constant -2 : index
  %c3 = arith.constant 1 : index
  %c4 = arith.constant true
  %c5 = arith.constant 3 : i32
  %c6 = arith.constant 2 : index
  %c7 = arith.constant 7 : i32
  %c8 = arith.constant -1 : i32
  %v0 = arith.cmpi sge, %x0, %x0 : i32
  %r0 = scf.for %i0 = %n2 to %c2 step %c3 iter_args(%a0 = %x1) -> (i32) {
    %v1 = arith.cmpi ugt, %x0, %a0 : i32
    %r1 = scf.if %v1 -> (i32) {
      %r2 = scf.if %c4 -> (i32) {
        %v2 = arith.select %v0, %x0, %a0 : i32
        scf.yield %a0 : i32
      } else {
        %v3 = arith.remui %x0, %c5 : i32
        scf.yield %a0 : i32
      }
      scf.yield %a0 : i32
    } else {
      %v4 = arith.cmpi ne, %i0, %c6 : index
      %r3 = scf.if %v4 -> (i32) {
        %v5 = arith.cmpi sgt, %i0, %c0 : index
        %v6 = arith.select %v5, %x1, %a0 : i32
        scf.yield %v6 : i32
      } else {
        %v7 = arith.select %v4, %a0, %x1 : i32
        scf.yield %c7 : i32
      }
      scf.yield %c8 : i32
    }
    %v8 = arith.muli %a0, %c5 : i32
    %v9 = arith.addi %v8, %r1 : i32
    scf.yield %v9 : i32
  }
  %r4 = scf.index_switch %c3 -> i32
  case 0 {
    scf.if %v0 {
    }
    scf.yield %c5 : i32
  }
  case 1 {
    scf.yield %r0 : i32
  }
  default {
    scf.yield %x2 : i32
  }
  return %r0 : i32
}

// -----

// FIRES: my-compare-known-bits
func.func @test(%m0: memref<4x4xi32>, %x0: i32, %m1: memref<i32>, %m2: memref<4x4xi32>, %x1: i32) {
  %c0 = arith.constant 2 : index
  %t0 = memref.alloc() : memref<4x4xi32>
  affine.for %i0 = -1 to 3 step 3 {
    affine.for %i1 = -1 to -3 {
      %v0 = affine.load %m0[%i0 + 1, %i1 + 1] : memref<4x4xi32>
      %v1 = arith.addi %v0, %x0 : i32
      affine.store %v1, %t0[%i0 + 1, %i1 + 1] : memref<4x4xi32>
      %v2 = arith.cmpi uge, %i1, %c0 : index
      scf.if %v2 {
        %v3 = affine.load %m1[] : memref<i32>
        %v4 = arith.subi %v0, %v3 : i32
        affine.store %v4, %m1[] : memref<i32>
      }
    }
  }
  affine.for %i2 = -1 to 3 step 3 {
    affine.for %i3 = -1 to -3 {
      %v5 = affine.load %t0[%i2 + 1, %i3 + 1] : memref<4x4xi32>
      %v6 = arith.muli %v5, %x1 : i32
      affine.store %v6, %m2[%i3 + 1, %i2 + 1] : memref<4x4xi32>
    }
  }
  memref.dealloc %t0 : memref<4x4xi32>
  return
}

// -----

// FIRES: my-small-remainder
func.func @counter(%m: memref<8xindex>) {
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  affine.for %i = 0 to 8 {
    %same = arith.remui %i, %c8 : index
    %wrapped = arith.remui %same, %c7 : index
    affine.store %wrapped, %m[%i] : memref<8xindex>
  }
  return
}
