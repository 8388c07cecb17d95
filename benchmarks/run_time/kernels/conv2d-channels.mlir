// A convolution layer with channels last, in the loop order of its definition.
func.func @conv(%image: memref<30x30x48xf32>, %weights: memref<3x3x48x56xf32>, %out: memref<28x28x56xf32>) {
  affine.for %y = 0 to 28 {
    affine.for %x = 0 to 28 {
      affine.for %f = 0 to 56 {
        affine.for %r = 0 to 3 {
          affine.for %s = 0 to 3 {
            affine.for %c = 0 to 48 {
              %pixel = affine.load %image[%y + %r, %x + %s, %c] : memref<30x30x48xf32>
              %w = affine.load %weights[%r, %s, %c, %f] : memref<3x3x48x56xf32>
              %old = affine.load %out[%y, %x, %f] : memref<28x28x56xf32>
              %p = arith.mulf %pixel, %w : f32
              %new = arith.addf %old, %p : f32
              affine.store %new, %out[%y, %x, %f] : memref<28x28x56xf32>
            }
          }
        }
      }
    }
  }
  return
}
