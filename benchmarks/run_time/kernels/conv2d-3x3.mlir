// A 3 x 3 filter over one image. LLVM unrolls the window and vectorizes the row by itself.
func.func @filter(%image: memref<1023x1277xf32>, %window: memref<3x3xf32>, %out: memref<1021x1275xf32>) {
  affine.for %y = 0 to 1021 {
    affine.for %x = 0 to 1275 {
      affine.for %r = 0 to 3 {
        affine.for %s = 0 to 3 {
          %pixel = affine.load %image[%y + %r, %x + %s] : memref<1023x1277xf32>
          %w = affine.load %window[%r, %s] : memref<3x3xf32>
          %old = affine.load %out[%y, %x] : memref<1021x1275xf32>
          %p = arith.mulf %pixel, %w : f32
          %new = arith.addf %old, %p : f32
          affine.store %new, %out[%y, %x] : memref<1021x1275xf32>
        }
      }
    }
  }
  return
}
