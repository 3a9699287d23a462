# Times fixest on a panel, with errors clustered by unit. Reading the table is left out.
table <- data.table::fread(commandArgs(trailingOnly = TRUE))
fixest::setFixest_nthreads(length(parallel::mcaffinity()))
features <- paste(grep("^x", names(table), value = TRUE), collapse = " + ")
model <- as.formula(paste("y ~ d +", features, "| unit + period"))
seconds <- system.time(fit <- fixest::feols(model, table, cluster = ~unit))[["elapsed"]]
cat(sprintf('{"theta": %.10g, "seconds": %.4f}\n', coef(fit)[["d"]], seconds))
