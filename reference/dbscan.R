# DBCV of a CSV file by R's dbscan package, for `python -m benchmarks conform r-dbscan`.
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
rows <- as.matrix(table[names(table) != "label"])
# In R, noise is 0 and clusters count from 1.
result <- dbscan::dbcv(rows, table$label + 1L, metric = "sqeuclidean")
cat(sprintf("%.17g\n", result$score))
