# Experiments with R's cv.glmnet: FOLDER ROWS CASES TASK L1_RATIO.
suppressMessages(library(glmnet))
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- function(name) {
  path <- file.path(arguments[1], name)
  readBin(path, "double", file.size(path) / 8)
}
X <- matrix(numbers("X"), nrow = as.integer(arguments[2]), byrow = TRUE)
family <- c(binary = "binomial", multiclass = "multinomial", regression = "gaussian", survival = "cox")[[arguments[4]]]

experiment <- function(case) {
  y <- case$y
  if (family == "cox") y <- survival::Surv(y[c(TRUE, FALSE)], y[c(FALSE, TRUE)])
  weights <- if (family %in% c("gaussian", "cox")) rep(1, length(y)) else 1 / tabulate(y + 1)[y + 1]
  fit <- suppressWarnings(cv.glmnet(
    X[case$train + 1, ], y,
    weights = weights, foldid = case$folds + 1, lambda = case$alphas,
    family = family, alpha = as.numeric(arguments[5]), cox.ties = "breslow"
  ))
  predict(fit, X[case$test + 1, ], s = "lambda.min")
  which.min(fit$cvm) - 1
}

given <- lapply(seq_len(as.integer(arguments[3])) - 1, function(number) {
  sapply(c("train", "y", "folds", "test", "alphas"), function(name) numbers(paste0(name, number)), simplify = FALSE)
})
for (warming in 1:2) experiment(modifyList(given[[1]], list(alphas = given[[1]]$alphas[1:2])))
spent <- system.time(chosen <- sapply(given, experiment))
cat(spent[["user.self"]] + spent[["sys.self"]], chosen)
