// A softmax as a front end lowers it: one nest for each op, with temporaries of full size between them.
func.func @kernel(%x: memref<600x1000xf32>, %out: memref<600x1000xf32>) {
  %zero = arith.constant 0.0 : f32
  %least = arith.constant 0xFF800000 : f32
  %peaks = memref.alloc() : memref<600xf32>
  %sums = memref.alloc() : memref<600xf32>
  %shifted = memref.alloc() : memref<600x1000xf32>
  %powers = memref.alloc() : memref<600x1000xf32>
  affine.for %i = 0 to 600 { affine.store %least, %peaks[%i] : memref<600xf32> }
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 1000 {
      %v = affine.load %x[%i, %j] : memref<600x1000xf32>
      %old = affine.load %peaks[%i] : memref<600xf32>
      %new = arith.maximumf %old, %v : f32
      affine.store %new, %peaks[%i] : memref<600xf32>
    }
  }
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 1000 {
      %v = affine.load %x[%i, %j] : memref<600x1000xf32>
      %peak = affine.load %peaks[%i] : memref<600xf32>
      %d = arith.subf %v, %peak : f32
      affine.store %d, %shifted[%i, %j] : memref<600x1000xf32>
    }
  }
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 1000 {
      %d = affine.load %shifted[%i, %j] : memref<600x1000xf32>
      %e = math.exp %d : f32
      affine.store %e, %powers[%i, %j] : memref<600x1000xf32>
    }
  }
  affine.for %i = 0 to 600 { affine.store %zero, %sums[%i] : memref<600xf32> }
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 1000 {
      %e = affine.load %powers[%i, %j] : memref<600x1000xf32>
      %old = affine.load %sums[%i] : memref<600xf32>
      %new = arith.addf %old, %e : f32
      affine.store %new, %sums[%i] : memref<600xf32>
    }
  }
  affine.for %i = 0 to 600 {
    affine.for %j = 0 to 1000 {
      %e = affine.load %powers[%i, %j] : memref<600x1000xf32>
      %sum = affine.load %sums[%i] : memref<600xf32>
      %p = arith.divf %e, %sum : f32
      affine.store %p, %out[%i, %j] : memref<600x1000xf32>
    }
  }
  memref.dealloc %peaks : memref<600xf32>
  memref.dealloc %sums : memref<600xf32>
  memref.dealloc %shifted : memref<600x1000xf32>
  memref.dealloc %powers : memref<600x1000xf32>
  return
}
