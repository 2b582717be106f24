# Writes anova.json: car's type II Wald tests, and R's AIC. From the repository's root:
#     Rscript tests/reference/make_anova.R
cars <- read.csv("src/partialout/datasets/auto_mpg.csv")
cars$is_frugal <- as.integer(cars$mpg > 25)
cars$tons <- cars$weight / 2000 - 1.5
cars$seconds <- cars$acceleration - 15
linear <- lm(mpg ~ tons * origin * seconds + poly(model_year, 2), cars)
logit <- glm(is_frugal ~ log(weight) * origin + model_year, binomial, cars,
             control = list(epsilon = 1e-14))

extract_tests <- function(table, statistic) {
  table <- table[rownames(table) != "Residuals", ]
  list(term = rownames(table), df = table$Df, statistic = table[[statistic]],
       p_value = table[[ncol(table)]])
}

values <- list(
  classical = extract_tests(car::Anova(linear), "F value"),
  HC3 = extract_tests(car::Anova(linear, white.adjust = "hc3"), "F"),
  logit = extract_tests(car::Anova(logit, test.statistic = "Wald"), "Chisq"),
  aic = list(
    linear = AIC(lm(mpg ~ weight + origin, cars)),
    weighted = AIC(lm(mpg ~ weight, cars, weights = cylinders)),
    logit = AIC(logit),
    poisson = AIC(glm(cylinders ~ weight, poisson, cars)),
    binomial = AIC(glm(cbind(cylinders, 8 - cylinders) ~ acceleration, binomial, cars)),
    gamma = AIC(glm(mpg ~ weight, Gamma("log"), cars))
  )
)
jsonlite::write_json(values, "tests/reference/anova.json", digits = NA, auto_unbox = TRUE)
