# Prints a Matrix Market file like single-cell counts, 2,000 genes by 500 cells: a few genes are in most
# cells, and most are rare. It has a generator of its own, so that every awk prints the same file.

function uniform() {
  state = (state * 48271) % 2147483647
  return state / 2147483647
}

BEGIN {
  genes = 2000
  cells = 500
  state = 1
  for (cell = 1; cell <= cells; cell++) {
    depth = 10 + 40 * uniform()
    for (gene = 1; gene <= genes; gene++) {
      share = depth / (depth + gene)
      if (uniform() >= share) continue
      for (count = 1; uniform() < 0.8 * share; count++) continue
      entries[++stored] = gene " " cell " " count
    }
  }
  print "%%MatrixMarket matrix coordinate integer general"
  print genes, cells, stored
  for (entry = 1; entry <= stored; entry++) print entries[entry]
}
