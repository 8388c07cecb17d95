// FLAGS: --rules memory

// CHECK:      func.func @through_temporary(%out: memref<i32>, %x: i32, %y: i32) {
// CHECK-NEXT:   memref.store %x, %out[] : memref<i32>
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @through_temporary(%out: memref<i32>, %x: i32, %y: i32) {
  %t = memref.alloc() : memref<i32>
  memref.store %y, %out[] : memref<i32>
  memref.store %x, %t[] : memref<i32>
  %v = memref.load %t[] : memref<i32>
  memref.store %v, %out[] : memref<i32>
  memref.dealloc %t : memref<i32>
  return
}
