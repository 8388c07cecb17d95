// Each row divided by its root mean square, and scaled.
func.func @norm(%x: memref<997x770xf32>, %gain: memref<770xf32>, %y: memref<997x770xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant 997 : index
  %columns = arith.constant 770 : index
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 770.0 : f32
  scf.for %i = %c0 to %rows step %c1 {
    %squares = scf.for %j = %c0 to %columns step %c1 iter_args(%acc = %zero) -> f32 {
      %v = memref.load %x[%i, %j] : memref<997x770xf32>
      %square = arith.mulf %v, %v : f32
      %next = arith.addf %acc, %square : f32
      scf.yield %next : f32
    }
    %mean = arith.divf %squares, %count : f32
    %root = math.sqrt %mean : f32
    scf.for %j = %c0 to %columns step %c1 {
      %v = memref.load %x[%i, %j] : memref<997x770xf32>
      %g = memref.load %gain[%j] : memref<770xf32>
      %unit = arith.divf %v, %root : f32
      %r = arith.mulf %unit, %g : f32
      memref.store %r, %y[%i, %j] : memref<997x770xf32>
    }
  }
  return
}
