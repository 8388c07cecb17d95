// (x - y) squared, then scaled and added to the output, over scf loops of unknown size.
func.func @chain(%x: memref<?x?xf64>, %y: memref<?x?xf64>, %rate: f64, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %x, %c0 : memref<?x?xf64>
  %columns = memref.dim %x, %c1 : memref<?x?xf64>
  %error = memref.alloc(%rows, %columns) : memref<?x?xf64>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %a = memref.load %x[%i, %j] : memref<?x?xf64>
      %b = memref.load %y[%i, %j] : memref<?x?xf64>
      %r = arith.subf %a, %b : f64
      memref.store %r, %error[%i, %j] : memref<?x?xf64>
    }
  }
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c0 to %columns step %c1 {
      %e = memref.load %error[%i, %j] : memref<?x?xf64>
      %old = memref.load %out[%i, %j] : memref<?x?xf64>
      %square = arith.mulf %e, %e : f64
      %scaled = arith.mulf %square, %rate : f64
      %new = arith.addf %old, %scaled : f64
      memref.store %new, %out[%i, %j] : memref<?x?xf64>
    }
  }
  memref.dealloc %error : memref<?x?xf64>
  return
}
