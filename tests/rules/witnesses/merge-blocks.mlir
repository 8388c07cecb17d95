// FLAGS: --rules merge-blocks --force merge-blocks
// GUARD: merge-blocks.no-outside-uses
func.func private @next() -> i1
func.func @remember() {
  cf.br ^first
^first:
  %kept = func.call @next() : () -> i1
  cf.br ^body
^body:
  vector.print %kept : i1
  %again = func.call @next() : () -> i1
  cf.cond_br %again, ^second, ^done
^second:
  %other = func.call @next() : () -> i1
  cf.br ^body
^done:
  return
}
