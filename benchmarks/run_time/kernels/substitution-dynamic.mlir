// Solves L x = b for a lower triangle of unknown size.
func.func @solve(%l: memref<?x?xf64>, %b: memref<?xf64>, %x: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %b, %c0 : memref<?xf64>
  scf.for %i = %c0 to %n step %c1 {
    %start = memref.load %b[%i] : memref<?xf64>
    %rest = scf.for %j = %c0 to %i step %c1 iter_args(%acc = %start) -> f64 {
      %a = memref.load %l[%i, %j] : memref<?x?xf64>
      %known = memref.load %x[%j] : memref<?xf64>
      %p = arith.mulf %a, %known : f64
      %next = arith.subf %acc, %p : f64
      scf.yield %next : f64
    }
    %pivot = memref.load %l[%i, %i] : memref<?x?xf64>
    %r = arith.divf %rest, %pivot : f64
    memref.store %r, %x[%i] : memref<?xf64>
  }
  return
}
