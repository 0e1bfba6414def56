% Two weighings of one hidden weight. There is no exact answer: use `plp sample --estimate`.
weight ~ normal(70, 3).
scale(_) ~ normal(weight, 1).
observation(scale(1), 72.1).
observation(scale(2), 71.4).

query(weight).
query(weight > 72).
%? error no exact answer
