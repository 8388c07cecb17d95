// FLAGS: --cost size

// CHECK-LABEL: @stays_zero
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: return
func.func @stays_zero(%n: index) -> i32 {
  %c0 = arith.constant 0 : i32
  %r = affine.for %i = 0 to %n iter_args(%a = %c0) -> i32 {
    %b = arith.addi %a, %a : i32
    affine.yield %b : i32
  }
  return %r : i32
}

// CHECK-LABEL: @carried_twice
// CHECK-NEXT: iter_args(%a = %x) -> (i32)
func.func @carried_twice(%n: index, %x: i32) -> (i32, i32) {
  %r:2 = affine.for %i = 0 to %n iter_args(%a = %x, %b = %x) -> (i32, i32) {
    %s = arith.muli %a, %b : i32
    affine.yield %s, %s : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @while_once
// CHECK-NEXT: affine.store %x
// CHECK-NEXT: return %x
func.func @while_once(%m: memref<1xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %r = scf.while (%i = %c0, %a = %x) : (i32, i32) -> i32 {
    affine.store %a, %m[0] : memref<1xi32>
    %more = arith.cmpi sgt, %i, %c0 : i32
    scf.condition(%more) %a : i32
  } do {
  ^bb0(%b: i32):
    scf.yield %b, %b : i32, i32
  }
  return %r : i32
}

// CHECK-LABEL: @parallel_loops
// CHECK-NEXT: affine.store %x, %m[3]
// CHECK-NEXT: return
func.func @parallel_loops(%m: memref<4xi32>, %n: index, %x: i32) {
  affine.parallel (%i, %j) = (0, 2) to (symbol(%n), 2) {
    affine.store %x, %m[%i] : memref<4xi32>
  }
  affine.parallel (%i, %j) = (1, 2) to (2, 4) step (1, 2) {
    affine.store %x, %m[%i + %j] : memref<4xi32>
  }
  return
}

memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" constant @sevens : memref<8xi32> = dense<7>

// CHECK-LABEL: @constant_tables
// CHECK-NEXT: arith.constant 35
// CHECK-NEXT: return
func.func @constant_tables(%i: index) -> i32 {
  %t = memref.get_global @table : memref<2x3xi32>
  %s = memref.get_global @sevens : memref<8xi32>
  %a = affine.load %t[1, 1] : memref<2x3xi32>
  %b = memref.load %s[%i] : memref<8xi32>
  %r = arith.muli %a, %b : i32
  return %r : i32
}

// CHECK-LABEL: @through_casts
// CHECK-NEXT: memref.load %m[%i] {nontemporal = true}
// CHECK-NEXT: memref.store %x, %m[%j] {my.tag}
func.func @through_casts(%m: memref<4xi32>, %i: index, %j: index) {
  %v = memref.cast %m : memref<4xi32> to memref<?xi32>
  %x = memref.load %v[%i] {nontemporal = true} : memref<?xi32>
  memref.store %x, %v[%j] {my.tag} : memref<?xi32>
  return
}
