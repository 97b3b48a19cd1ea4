# Writes curves for fdhmm, runs it, and reads the result. Needs only base R.

# Each component is a matrix with a row for each curve and a column for each point of the grid.
write_curves <- function(file, components, grid, lengths) {
    values <- do.call(cbind, components)
    colnames(values) <- paste0(rep(names(components), each = length(grid)), ":", grid)
    rows <- data.frame(seq = rep(seq_along(lengths), lengths), values, check.names = FALSE)
    write.table(rows, file, sep = "\t", quote = FALSE, row.names = FALSE)
}

read_stream <- function(file) read.delim(file, check.names = FALSE)

set.seed(1)
grid <- seq(0, 1, by = 0.05)
truth <- rep(c(1, 2, 1, 1, 2, 2), each = 10)
noise <- function() matrix(rnorm(length(truth) * length(grid), sd = 0.1), length(truth))
x <- outer(truth, grid, function(state, t) sin(state * pi * t)) + noise()
y <- outer(truth, grid) + noise()

write_curves("r-curves.tsv", list(x = x, y = y), grid, lengths = c(30, 30))
stopifnot(system("hmm-bw -e inverse -k 2 -o r.model r-curves.tsv") == 0)
stopifnot(system("hmm-decode -m r.model -o r-states.tsv r-curves.tsv") == 0)
state <- read_stream("r-states.tsv")$state
cat("wrong:", min(sum(state != truth), sum(state != 3 - truth)), "of", length(state), "\n")
