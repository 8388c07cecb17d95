// A buffer that a region of an unknown op, or of scf.reduce, uses is within that op's reach.
// FLAGS: --rules memory

// CHECK-LABEL: @written_in_region
// CHECK: "acme.run"
// CHECK: %[[NOW:.*]] = memref.load
// CHECK: return %[[NOW]]
func.func @written_in_region(%x: i32, %y: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  "acme.run"() ({
    memref.store %y, %cell[] : memref<i32>
    "acme.end"() : () -> ()
  }) : () -> ()
  %now = memref.load %cell[] : memref<i32>
  return %now : i32
}

// CHECK-LABEL: @read_in_reduction
// CHECK: memref.store %x
// CHECK: scf.parallel
func.func @read_in_reduction(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = memref.alloca() : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  %result = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%x) -> i32 {
    scf.reduce(%y : i32) {
    ^bb0(%a: i32, %b: i32):
      %old = memref.load %cell[] : memref<i32>
      scf.reduce.return %old : i32
    }
  }
  memref.store %y, %cell[] : memref<i32>
  return %result : i32
}
