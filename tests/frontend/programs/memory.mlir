memref.global "private" constant @table : memref<2x2xi16> = dense<"0x0100FFFF03000400"> {alignment = 8}
memref.global @scratch : memref<4xf32> = uninitialized
memref.global "private" @external : memref<f64>

func.func @memory(%n: index, %x: f32, %bytes: memref<256xi8>, %sizes: memref<1xindex>) {
  %table = memref.get_global @table : memref<2x2xi16>
  %m = memref.alloc(%n) {alignment = 64} : memref<8x?xf32>
  %s = memref.alloca()[%n] : memref<4xf32, strided<[1], offset: ?>, 3>
  %y = memref.load %m[%n, %n] {nontemporal = true} : memref<8x?xf32>
  memref.store %y, %m[%n, %n] : memref<8x?xf32>
  %v = vector.load %m[%n, %n] : memref<8x?xf32>, vector<[4]xf32>
  vector.store %v, %m[%n, %n] : memref<8x?xf32>, vector<[4]xf32>
  memref.copy %m, %m : memref<8x?xf32> to memref<8x?xf32>
  memref.prefetch %m[%n, %n], read, locality<0>, instr : memref<8x?xf32>
  %old = memref.atomic_rmw addf %x, %m[%n, %n] : (f32, memref<8x?xf32>) -> f32
  %older = memref.generic_atomic_rmw %m[%n, %n] : memref<8x?xf32> {
  ^bb0(%current: f32):
    memref.atomic_yield %current : f32
  }
  %columns = memref.alloca_scope -> (index) {
    %d = memref.dim %m, %n : memref<8x?xf32>
    memref.alloca_scope.return %d : index
  }
  %any = memref.cast %m : memref<8x?xf32> to memref<*xf32>
  %rank = memref.rank %any : memref<*xf32>
  %far = memref.memory_space_cast %m : memref<8x?xf32> to memref<8x?xf32, 1>
  %row = memref.subview %m[%n, 0] [1, 4] [1, 1] : memref<8x?xf32> to memref<4xf32, strided<[1], offset: ?>>
  %flat = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<8x?xf32> to memref<?xf32>
  %joined = memref.collapse_shape %m [[0, 1]] : memref<8x?xf32> into memref<?xf32>
  %split = memref.expand_shape %flat [[0, 1]] output_shape [2, %n] : memref<?xf32> into memref<2x?xf32>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<8x?xf32> to memref<?x8xf32, strided<[1, ?]>>
  %typed = memref.view %bytes[%n][%n] : memref<256xi8> to memref<?xf32>
  %shaped = memref.reshape %m(%sizes) : (memref<8x?xf32>, memref<1xindex>) -> memref<?xf32>
  %aligned = memref.assume_alignment %flat, 16 : memref<?xf32>
  %apart:2 = memref.distinct_objects %flat, %typed : memref<?xf32>, memref<?xf32>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %flat
    : memref<?xf32> -> memref<f32>, index, index, index
  %address = memref.extract_aligned_pointer_as_index %m : memref<8x?xf32> -> index
  %grown = memref.realloc %flat(%n) : memref<?xf32> to memref<?xf32>
  memref.dma_start %flat[%n], %far[%n, %n], %n, %bytes[%n] : memref<?xf32>, memref<8x?xf32, 1>, memref<256xi8>
  memref.dma_wait %bytes[%n], %n : memref<256xi8>
  memref.dealloc %grown : memref<?xf32>
  return
}
