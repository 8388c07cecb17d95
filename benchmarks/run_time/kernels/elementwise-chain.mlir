// max(x * y + y, 0) * x, one op to a nest, with a temporary between each two.
!image = memref<701x997xf32>
func.func @chain(%x: !image, %y: !image, %out: !image) {
  %zero = arith.constant 0.0 : f32
  %product = memref.alloc() : !image
  %sum = memref.alloc() : !image
  affine.for %i = 0 to 701 {
    affine.for %j = 0 to 997 {
      %a = affine.load %x[%i, %j] : !image
      %b = affine.load %y[%i, %j] : !image
      %r = arith.mulf %a, %b : f32
      affine.store %r, %product[%i, %j] : !image
    }
  }
  affine.for %i = 0 to 701 {
    affine.for %j = 0 to 997 {
      %a = affine.load %product[%i, %j] : !image
      %b = affine.load %y[%i, %j] : !image
      %r = arith.addf %a, %b : f32
      affine.store %r, %sum[%i, %j] : !image
    }
  }
  affine.for %i = 0 to 701 {
    affine.for %j = 0 to 997 {
      %a = affine.load %sum[%i, %j] : !image
      %b = affine.load %x[%i, %j] : !image
      %positive = arith.maximumf %a, %zero : f32
      %r = arith.mulf %positive, %b : f32
      affine.store %r, %out[%i, %j] : !image
    }
  }
  memref.dealloc %product : !image
  memref.dealloc %sum : !image
  return
}
