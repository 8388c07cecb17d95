// fires
func.func @test(%x: index) -> index {
  %cell = memref.alloca() : memref<index>
  affine.store %x, %cell[] : memref<index>
  affine.for %i = 0 to 3 {
    %old = affine.load %cell[] : memref<index>
    %new = arith.subi %i, %old : index
    affine.store %new, %cell[] : memref<index>
  }
  %result = affine.load %cell[] : memref<index>
  return %result : index
}

// -----

// without: no-other-access
func.func private @look(memref<index>)
func.func @test(%x: index) -> index {
  %cell = memref.alloca() : memref<index>
  affine.store %x, %cell[] : memref<index>
  affine.for %i = 0 to 3 {
    %old = affine.load %cell[] : memref<index>
    %new = arith.subi %i, %old : index
    affine.store %new, %cell[] : memref<index>
    func.call @look(%cell) : (memref<index>) -> ()
  }
  %result = affine.load %cell[] : memref<index>
  return %result : index
}

// -----

// without: declared-outside
func.func @test(%m: memref<3xindex>) {
  affine.for %i = 0 to 3 {
    %cell = memref.alloca() : memref<index>
    affine.store %i, %cell[] : memref<index>
    %v = affine.load %cell[] : memref<index>
    affine.store %v, %m[%i] : memref<3xindex>
  }
  return
}
