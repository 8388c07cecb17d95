// An index wraps on its way to a remainder, a bound or a condition. The multiplier is a multiple of 5, and the
// wrapped product need not be, so in each function the second store may hit the cell of the first.

// CHECK-LABEL: @remainder
// CHECK: memref.load
func.func @remainder(%h: index, %m: memref<5xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %k = arith.constant 6364136223846793005 : index
  %p = arith.muli %h, %k : index
  memref.store %a, %m[%c1] : memref<5xi32>
  %s = arith.remsi %p, %c5 : index
  memref.store %b, %m[%s] : memref<5xi32>
  %r = memref.load %m[%c1] : memref<5xi32>
  return %r : i32
}

// CHECK-LABEL: @modulus
// CHECK: memref.load
func.func @modulus(%h: index, %m: memref<5xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %k = arith.constant 6364136223846793005 : index
  %p = arith.muli %h, %k : index
  memref.store %a, %m[%c1] : memref<5xi32>
  affine.store %b, %m[symbol(%p) mod 5] : memref<5xi32>
  %r = memref.load %m[%c1] : memref<5xi32>
  return %r : i32
}

// CHECK-LABEL: @spelled_out
// CHECK: memref.load
func.func @spelled_out(%h: index, %m: memref<5xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %k = arith.constant 6364136223846793005 : index
  %p = arith.muli %h, %k : index
  memref.store %a, %m[%c1] : memref<5xi32>
  %q = arith.divsi %p, %c5 : index
  %w = arith.muli %q, %c5 : index
  %s = arith.subi %p, %w : index
  memref.store %b, %m[%s] : memref<5xi32>
  %r = memref.load %m[%c1] : memref<5xi32>
  return %r : i32
}

// CHECK-LABEL: @bound
// CHECK: memref.load
func.func @bound(%h: index, %m: memref<5xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %k = arith.constant 6364136223846793005 : index
  %p = arith.muli %h, %k : index
  memref.store %a, %m[%c1] : memref<5xi32>
  %s = arith.remsi %p, %c5 : index
  scf.for %i = %c0 to %s step %c1 { memref.store %b, %m[%i] : memref<5xi32> }
  %r = memref.load %m[%c1] : memref<5xi32>
  return %r : i32
}

// CHECK-LABEL: @condition
// CHECK: memref.load
func.func @condition(%h: index, %m: memref<5xi32>, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %k = arith.constant 6364136223846793005 : index
  %p = arith.muli %h, %k : index
  memref.store %a, %m[%c1] : memref<5xi32>
  affine.if affine_set<()[s] : (s mod 5 - 1 == 0)>()[%p] { memref.store %b, %m[%c1] : memref<5xi32> }
  %r = memref.load %m[%c1] : memref<5xi32>
  return %r : i32
}
