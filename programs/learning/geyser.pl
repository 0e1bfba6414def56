% A geyser has two kinds of eruption, which differ in their length and in the wait that follows.
% Learn them with: plp lfi geyser.pl geyser.csv --rules (the readings there are simulated)

t(_)::kind(short); t(_)::kind(long).

minutes ~ normal(t(_,K), t(_,K)) :- kind(K).
wait ~ normal(t(_,K), t(_)) :- kind(K).
