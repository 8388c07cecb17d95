// What the interpreter cannot see going wrong: a race, a poison divisor, an assumption, and an atomic update.

// CHECK-LABEL: func.func @par
// CHECK: scf.for
// CHECK-NOT: iter_args
// CHECK: memref.store %c, %s[]
func.func @par(%m: memref<?xi32>, %n: index, %len: memref<?xindex>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = arith.constant 0 : i32
  %s = memref.alloca() : memref<i32>
  memref.store %z, %s[] : memref<i32>
  scf.parallel (%p) = (%c0) to (%n) step (%c1) {
    %l = memref.load %len[%p] : memref<?xindex>
    scf.for %i = %c0 to %l step %c1 {
      %a = memref.load %m[%i] : memref<?xi32>
      %b = memref.load %s[] : memref<i32>
      %c = arith.addi %a, %b : i32
      memref.store %c, %s[] : memref<i32>
    }
  }
  %r = memref.load %s[] : memref<i32>
  return %r : i32
}

// CHECK-LABEL: func.func @hoist
// CHECK: scf.for
// CHECK: floordiv
func.func @hoist(%m: memref<?xindex>, %n: index, %x: index, %s: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = arith.shli %c1, %s : index
  %d = affine.max affine_map<()[s] -> (s, 1)>()[%p]
  scf.for %i = %c0 to %n step %c1 {
    %q = affine.apply affine_map<()[a, s] -> (a floordiv s)>()[%x, %d]
    memref.store %q, %m[%i] : memref<?xindex>
  }
  return
}

// CHECK-LABEL: func.func @aligned
// CHECK: scf.if
// CHECK: memref.assume_alignment
func.func @aligned(%m: memref<8xi32>, %is_aligned: i1, %x: i32) {
  affine.for %i = 0 to 8000 {
    scf.if %is_aligned {
      %a = memref.assume_alignment %m, 64 : memref<8xi32>
      affine.store %x, %a[%i mod 8] : memref<8xi32>
    }
  }
  return
}

// CHECK-LABEL: func.func @atomic_if
// CHECK: memref.generic_atomic_rmw
// CHECK: memref.load
func.func @atomic_if(%x: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %m = memref.alloca() : memref<1xi32>
  memref.store %x, %m[%c0] : memref<1xi32>
  %o = memref.generic_atomic_rmw %m[%c0] : memref<1xi32> {
  ^bb0(%v: i32):
    %w = scf.if %c -> i32 { %a = arith.addi %v, %v : i32
      scf.yield %a : i32 } else { scf.yield %v : i32 }
    memref.atomic_yield %w : i32
  }
  %r = memref.load %m[%c0] : memref<1xi32>
  return %r : i32
}

// A cast to an unranked memref puts its descriptor on the stack, which the scope would free.
// CHECK-LABEL: func.func @descriptor
// CHECK: memref.cast
// CHECK: memref.alloca_scope
func.func @descriptor(%m: memref<4xf32>) -> memref<*xf32> {
  %u = memref.cast %m : memref<4xf32> to memref<*xf32>
  %r = memref.alloca_scope -> memref<*xf32> {
    memref.alloca_scope.return %u : memref<*xf32>
  }
  return %r : memref<*xf32>
}

// A block's argument may be poison, unlike a function's.
// CHECK-LABEL: func.func @block_argument
// CHECK: affine.for
// CHECK: floordiv
func.func @block_argument(%m: memref<4xindex>, %k: index, %n: index, %c: i1) {
  %p = ub.poison : index
  %z = arith.constant 0 : index
  cf.cond_br %c, ^next(%k, %n : index, index), ^next(%p, %z : index, index)
^next(%d: index, %t: index):
  affine.for %i = 0 to %t {
    %w = affine.max affine_map<()[s] -> (s, 1)>()[%d]
    %q = affine.apply affine_map<()[a, b] -> (a floordiv b)>()[%k, %w]
    affine.store %q, %m[%i] : memref<4xindex>
  }
  return
}

// Out of its scope, a descriptor would stay on the stack for each iteration.
// CHECK-LABEL: func.func @descriptors
// CHECK: memref.alloca_scope
// CHECK: memref.cast
func.func private @use(memref<*xi8>)
func.func @descriptors(%m: memref<4xi8>) {
  affine.for %i = 0 to 4 {
    memref.alloca_scope {
      %cell = memref.subview %m[%i] [1] [1] : memref<4xi8> to memref<1xi8, strided<[1], offset: ?>>
      %u = memref.cast %cell : memref<1xi8, strided<[1], offset: ?>> to memref<*xi8>
      func.call @use(%u) : (memref<*xi8>) -> ()
    }
  }
  return
}
