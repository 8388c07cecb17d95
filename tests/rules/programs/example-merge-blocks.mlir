// FLAGS: --rules merge-blocks --force merge-blocks

// CHECK:      func.func @arms(%p: i1, %x: i32, %y: i32) {
// CHECK-NEXT:   cf.cond_br %p, ^left, ^right
// CHECK-NEXT: ^left:
// CHECK-NEXT:   cf.br ^bb1(%x : i32)
// CHECK-NEXT: ^right:
// CHECK-NEXT:   cf.br ^bb1(%y : i32)
// CHECK-NEXT: ^bb1(%0: i32):
// CHECK-NEXT:   vector.print %0 : i32
// CHECK-NEXT:   return
// CHECK-NEXT: }
func.func @arms(%p: i1, %x: i32, %y: i32) {
  cf.cond_br %p, ^left, ^right
^left:
  vector.print %x : i32
  return
^right:
  vector.print %y : i32
  return
}
