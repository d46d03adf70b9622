# A Cox path with R's glmnet, to its tightest tolerance: FOLDER ROWS L1_RATIO. It writes FOLDER/beta.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
by_row <- function(name) matrix(numbers(name), nrow = as.integer(arguments[2]), byrow = TRUE)
outcome <- by_row("y")
y <- survival::Surv(outcome[, 1] + 1, outcome[, 2]) # it refuses a time of zero, and only the order counts
if (any(outcome[, 3] > 0)) y <- stratifySurv(y, outcome[, 3])
fit <- glmnet(
  by_row("X"), y,
  family = "cox", cox.ties = "breslow", alpha = as.numeric(arguments[3]), lambda = numbers("alphas"),
  standardize = FALSE, control = list(thresh = 1e-18, maxit = 1e7, fdev = 0, devmax = 1)
)
writeBin(as.vector(as.matrix(fit$beta)), file.path(arguments[1], "beta"))
