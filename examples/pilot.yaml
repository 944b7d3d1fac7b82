# A pilot costs 5 and gives a noisy signal of demand. The launch is decided on that signal alone.
name: Profit from a new product
unit: $k
inputs:
  demand: {normal: {mean: 0, sd: 100}, unit: $k, about: Profit if we launch}
  noise: {normal: {mean: 0, sd: 200}, unit: $k, about: Error of the pilot}
derived:
  signal: demand + noise
options:
  hold: 0
  launch: demand
  pilot:
    knowing: [signal]
    choose: {launch: demand - 5, stop: -5}
