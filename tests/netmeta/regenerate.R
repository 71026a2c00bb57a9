# Rewrites the JSON files in this folder, so that the tests themselves need no R.
# Needs netmeta and jsonlite (conda-forge: r-netmeta, r-jsonlite). From the repository's root:
#
#     Rscript tests/netmeta/regenerate.R .venv/bin/python

suppressPackageStartupMessages(library(netmeta))

python <- commandArgs(trailingOnly = TRUE)[1]
folder <- "tests/netmeta"

# netmeta sorts treatments by the locale, and their order settles ties between shortest paths.
invisible(Sys.setlocale("LC_COLLATE", "C"))

common_effect_fit <- function(file, ...) {
  arguments <- c(file.path(folder, "contrasts.py"), file.path("../shared", file))
  pairs <- read.csv(text = system2(python, arguments, stdout = TRUE))
  netmeta(pairs$TE, pairs$seTE, pairs$treat1, pairs$treat2, pairs$studlab, random = FALSE, ...)
}

between_designs <- function(file) {
  fit <- common_effect_fit(file)
  test <- decomp.design(fit)$Q.decomp["Between designs", ]
  list(
    studies = fit$k, treatments = fit$n, designs = fit$d, most_arms = max(fit$narms),
    Q = test$Q, df = test$df, p = test$pval
  )
}

estimates <- function(effect, se) {
  Map(function(effect, se) list(effect = effect, se = se), effect, se)
}

additive <- function(file, inactive) {
  network <- common_effect_fit(file, reference.group = inactive)
  fit <- netcomb(network, inactive = inactive, sep.comps = "+")
  list(
    inactive = inactive, separator = "+", versus = inactive,
    Q = fit$Q.additive, df = fit$df.Q.additive,
    components = estimates(setNames(fit$Comp.common, fit$comps), fit$seComp.common),
    treatments = estimates(fit$TE.common[, inactive], fit$seTE.common[, inactive])
  )
}

contributions <- function(file) {
  fit <- common_effect_fit(file)
  shortest <- netcontrib(fit, method = "shortestpath")$common
  walk <- netcontrib(fit, method = "randomwalk")$common
  stopifnot(identical(dimnames(shortest), dimnames(walk)))
  pairs <- function(labels) do.call(rbind, strsplit(labels, fit$sep.trts, fixed = TRUE))
  list(
    treatments = fit$trts, most_arms = max(fit$narms),
    rows = pairs(rownames(shortest)), columns = pairs(colnames(shortest)),
    shortestpath = round(shortest, 8), randomwalk = round(walk, 8)
  )
}

store <- function(name, call, analysis, files, ...) {
  record <- list(
    netmeta = packageDescription("netmeta")$Version, call = call,
    networks = sapply(files, analysis, ..., simplify = FALSE)
  )
  path <- file.path(folder, paste0(name, ".json"))
  jsonlite::write_json(record, path, auto_unbox = TRUE, digits = I(10), pretty = TRUE)
}

store("between_designs", "decomp.design(netmeta(...)), common effect", between_designs, c(
  "data/smoking.csv", "data/thrombolytics.csv", "data/stroke.csv", "data/baker2009.csv",
  "data/linde2016.csv", "data/senn_diabetes.csv", "data/parkinsons.csv",
  "corpus/nmadb_501368.csv", "corpus/nmadb_481412.csv", "corpus/nmadb_481836.csv"
))
store(
  "components", "netcomb(netmeta(...), inactive, sep.comps), common effect", additive,
  "data/linde2016_pairwise.csv", inactive = "Placebo"
)
store("contributions", "netcontrib(netmeta(...), method), common effect", contributions, c(
  "data/smoking_twoarm.csv", "data/woods2010.csv", "data/smoking.csv", "data/parkinsons.csv",
  "data/senn_diabetes.csv", "data/thrombolytics.csv", "data/baker2009.csv"
))
