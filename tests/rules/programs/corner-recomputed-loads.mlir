// Recomputing %t copies the load of %s twice. With one copy distributed away, the other is not %s's only reader.
// FLAGS: --rules distribute,fuse-recompute --compute-tolerance 9 --extractor random --seed 17 --max-rounds 1

// CHECK: affine.store %{{.*}}, %a[
// CHECK: affine.store %{{.*}}, %b[
func.func @chain(%a: memref<4xindex> {llvm.noalias}, %b: memref<4xindex> {llvm.noalias}) {
  %s = memref.alloca() : memref<4xindex>
  %t = memref.alloca() : memref<4xindex>
  affine.for %once = 0 to 1 {
    affine.for %i = 0 to 4 {
      affine.store %i, %s[%i] : memref<4xindex>
    }
    affine.for %i = 0 to 4 {
      %v = affine.load %s[%i] : memref<4xindex>
      affine.store %v, %t[%i] : memref<4xindex>
    }
    affine.for %i = 0 to 4 {
      %v = affine.load %t[%i] : memref<4xindex>
      affine.store %v, %a[%i] : memref<4xindex>
    }
    affine.for %i = 0 to 4 {
      %v = affine.load %t[%i] : memref<4xindex>
      affine.store %v, %b[%i] : memref<4xindex>
    }
  }
  return
}
