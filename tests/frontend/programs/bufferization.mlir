func.func @tensors(%t: tensor<?x4xf32>, %n: index) {
  %new = bufferization.alloc_tensor(%n) {memory_space = 1 : i64} : tensor<?x4xf32>
  %twin = bufferization.alloc_tensor() copy(%t) size_hint=%n : tensor<?x4xf32>
  %placed = bufferization.materialize_in_destination %t in %new : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  bufferization.dealloc_tensor %twin : tensor<?x4xf32>
  return
}

func.func @buffers(%m: memref<?x4xf32>, %owned: i1) {
  %t = bufferization.to_tensor %m restrict writable : memref<?x4xf32> to tensor<?x4xf32>
  %view = bufferization.to_buffer %t read_only : tensor<?x4xf32> to memref<?x4xf32, strided<[?, ?], offset: ?>>
  %twin = bufferization.clone %m : memref<?x4xf32> to memref<?x4xf32>
  bufferization.materialize_in_destination %t in restrict writable %twin : (tensor<?x4xf32>, memref<?x4xf32>) -> ()
  %kept:2 = bufferization.dealloc (%twin : memref<?x4xf32>) if (%owned) retain (%m, %twin : memref<?x4xf32>, memref<?x4xf32>)
  bufferization.dealloc
  return
}
