// What encoding and elaboration do with no rule at all.
// FLAGS: --rules none

// CHECK-LABEL: @invariant_work_leaves_the_loop
// CHECK: %square = arith.muli
// CHECK-NEXT: arith.addi %square, %square
// CHECK-NEXT: affine.for
func.func @invariant_work_leaves_the_loop(%x: i32, %m: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %x, %x : i32
    %again = arith.muli %x, %x : i32
    %sum = arith.addi %square, %again : i32
    affine.store %sum, %m[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @a_division_stays_in_its_loop
// CHECK: affine.for
// CHECK-NEXT: arith.divsi
func.func @a_division_stays_in_its_loop(%x: i32, %y: i32, %n: index, %m: memref<1xi32>) {
  affine.for %i = 0 to %n {
    %q = arith.divsi %x, %y : i32
    affine.store %q, %m[0] : memref<1xi32>
  }
  return
}

// CHECK-LABEL: @a_division_does_not_sink_into_a_loop
// CHECK: arith.divsi
// CHECK-NEXT: affine.for
func.func @a_division_does_not_sink_into_a_loop(%x: i32, %y: i32, %m: memref<8xi32>) {
  %q = arith.divsi %x, %y : i32
  affine.for %i = 0 to 8 {
    affine.store %q, %m[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @a_symbol_stays_at_the_top
// CHECK: arith.index_cast
// CHECK-NEXT: scf.if
// CHECK-NEXT: affine.store %x, %m[symbol(%at) + 1]
func.func @a_symbol_stays_at_the_top(%x: i32, %p: i1, %m: memref<8xi32>) {
  %at = arith.index_cast %x : i32 to index
  scf.if %p {
    %next = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%at]
    affine.store %x, %m[symbol(%next)] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @dead_code_goes
// CHECK-NEXT: %r = affine.for %i = 0 to 8 iter_args(%a = %x) -> (i32)
// CHECK-NEXT: arith.addi
// CHECK-NEXT: affine.yield
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @dead_code_goes(%x: i32, %m: memref<8xi32>) -> i32 {
  %unused = memref.alloc() : memref<8xi32>
  %r, %dead = affine.for %i = 0 to 8 iter_args(%a = %x, %b = %x) -> (i32, i32) {
    %loaded = affine.load %m[%i] : memref<8xi32>
    %twice = arith.addi %a, %a : i32
    %sum = arith.addi %b, %loaded : i32
    affine.yield %twice, %sum : i32, i32
  }
  memref.dealloc %unused : memref<8xi32>
  return %r : i32
}

// CHECK-LABEL: @a_loop_that_may_not_end_stays
// CHECK: scf.while
func.func @a_loop_that_may_not_end_stays(%p: i1) {
  scf.while : () -> () {
    scf.condition(%p)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @unknown_ops_and_attributes_survive
// CHECK: arith.addi %x, %x {tag = "kept"} : i32 loc("a.c":1:2)
// CHECK: "other.region"() ({
// CHECK-NEXT: %unused = arith.muli %sum, %sum
// CHECK: "other.branch"(%x)[^next]
func.func @unknown_ops_and_attributes_survive(%x: i32) {
  %sum = arith.addi %x, %x {tag = "kept"} : i32 loc("a.c":1:2)
  "other.region"() ({
    %unused = arith.muli %sum, %sum : i32
    "other.end"() : () -> ()
  }) : () -> ()
  "other.branch"(%x)[^next] : (i32) -> ()
^next(%ignored: i32):
  return
}
