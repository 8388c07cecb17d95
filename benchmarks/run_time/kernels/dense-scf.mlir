// A dense layer with bias and ReLU, as a front end would emit it: scf loops, and the sum as a carried value.
func.func @dense(%x: memref<127x509xf32>, %w: memref<509x383xf32>, %bias: memref<383xf32>, %y: memref<127x383xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = arith.constant 127 : index
  %inputs = arith.constant 509 : index
  %outputs = arith.constant 383 : index
  %zero = arith.constant 0.0 : f32
  scf.for %n = %c0 to %batch step %c1 {
    scf.for %o = %c0 to %outputs step %c1 {
      %sum = scf.for %i = %c0 to %inputs step %c1 iter_args(%acc = %zero) -> f32 {
        %a = memref.load %x[%n, %i] : memref<127x509xf32>
        %b = memref.load %w[%i, %o] : memref<509x383xf32>
        %p = arith.mulf %a, %b : f32
        %next = arith.addf %acc, %p : f32
        scf.yield %next : f32
      }
      %shift = memref.load %bias[%o] : memref<383xf32>
      %z = arith.addf %sum, %shift : f32
      %r = arith.maximumf %z, %zero : f32
      memref.store %r, %y[%n, %o] : memref<127x383xf32>
    }
  }
  return
}
