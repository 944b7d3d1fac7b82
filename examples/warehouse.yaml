# A fictional case: renew the warehouse's lease, buy the building, or move to a logistics provider.
name: Present cost of the warehouse to June 2034, before tax
unit: $k
goal: minimize
periods: 90   # months; the present lease ends with the sixth
period_labels: [
  Jan 2027, Feb 2027, Mar 2027, Apr 2027, May 2027, Jun 2027,
  Jul 2027, Aug 2027, Sep 2027, Oct 2027, Nov 2027, Dec 2027,
  Jan 2028, Feb 2028, Mar 2028, Apr 2028, May 2028, Jun 2028,
  Jul 2028, Aug 2028, Sep 2028, Oct 2028, Nov 2028, Dec 2028,
  Jan 2029, Feb 2029, Mar 2029, Apr 2029, May 2029, Jun 2029,
  Jul 2029, Aug 2029, Sep 2029, Oct 2029, Nov 2029, Dec 2029,
  Jan 2030, Feb 2030, Mar 2030, Apr 2030, May 2030, Jun 2030,
  Jul 2030, Aug 2030, Sep 2030, Oct 2030, Nov 2030, Dec 2030,
  Jan 2031, Feb 2031, Mar 2031, Apr 2031, May 2031, Jun 2031,
  Jul 2031, Aug 2031, Sep 2031, Oct 2031, Nov 2031, Dec 2031,
  Jan 2032, Feb 2032, Mar 2032, Apr 2032, May 2032, Jun 2032,
  Jul 2032, Aug 2032, Sep 2032, Oct 2032, Nov 2032, Dec 2032,
  Jan 2033, Feb 2033, Mar 2033, Apr 2033, May 2033, Jun 2033,
  Jul 2033, Aug 2033, Sep 2033, Oct 2033, Nov 2033, Dec 2033,
  Jan 2034, Feb 2034, Mar 2034, Apr 2034, May 2034, Jun 2034,
  ]
inputs:
  forecast:
    about: Month-end cash before any decision
    unit: $k
    by_period: [4300, 4500, 4400, 4100, 3800, 3500, 2900, 2400, 2100, 2600, 3600, 4700]
    then: last
  debt:
    about: Term loan and revolver
    unit: $k
    by_period: [6200, 6200, 6000, 6000, 6000, 5800, 6300, 7000, 7100, 6700, 5900, 5400]
    then: last
  orders:
    about: Orders shipped
    by_period: [27200, 26520, 30600, 32300, 33320, 32300, 31280, 32980, 35700, 42500, 45900, 37400]
    then: repeat
  ebitda: {value: 3900, unit: $k, about: EBITDA over the last twelve months}
  covenant: {value: 3, unit: x, about: Highest leverage that the bank allows}
  price: {value: 11400, unit: $k, about: Price of the building}
  financed: {value: 75%, unit: share, about: Part of the price that the bank lends}
  rent_per_foot: {value: 8.25, unit: $, about: Rent offered for each square foot}
  roof: {value: 780, unit: $k, about: New roof}
  transition: {value: 1170, unit: $k, about: "Onboarding, severance and making good"}
  rate: {value: 9%, unit: share, about: Discount rate}
  inflation: {estimate: {p10: 2%, p50: 3%, p90: 4.5%}, unit: share, about: Yearly rise in own costs}
  resale: {estimate: {p10: 9500, p50: 11400, p90: 14000, min: 0}, unit: $k, about: Resale in 2034}
derived:
  monthly: (1 + rate) ** (1 / 12) - 1
  mortgage: price * financed
  payment: pmt(6.9% / 12, 240, mortgage)
series:
  after: t > 6
  year: max(0, (t - 7) // 12)
  running: after * 195 * (1 + inflation) ** year + roof * (t == 24)
  rent: 120 * rent_per_foot / 12 * 1.035 ** year if t > 9 else 0
  owed: 0 if t < 6 else mortgage if t == 6 else prev(owed, 0) * (1 + 6.9% / 12) - payment
  owning: (price * 1.02 - mortgage) * (t == 6) + after * payment - (resale - owed) * (t == 90)
  picking: orders * 4.6 / 1000 * (1.18 if (t - 1) % 12 >= 9 else 1)
  fees: after * (picking + 6800 * 14 / 1000 + 10) * 1.04 ** year + transition * (t == 6)
  # The forecast already holds today's rent of 60 and running costs of 195.
  spent_renew: prev(spent_renew, 0) + rent + running - after * 255
  spent_buy: prev(spent_buy, 0) + owning + running - after * 255
  spent_outsource: prev(spent_outsource, 0) + fees - after * 255
descriptions:
  running: "Labor, other running costs and the roof"
  owed: Balance of the mortgage
  owning: "Deposit, closing and mortgage, less the resale"
options:
  renew: npv(monthly, 0, rent + running)
  buy: npv(monthly, 0, owning + running)
  outsource: npv(monthly, 0, fees)
measures:
  leverage:
    about: Debt over trailing EBITDA
    unit: x
    by_option: {renew: debt / ebitda, buy: (debt + owed) / ebitda, outsource: debt / ebitda}
    at_most: covenant
    when: t <= 12 and t % 3 == 0   # the quarter ends that the forecast covers
  cash:
    about: Month-end cash
    unit: $k
    by_option:
      renew: forecast - spent_renew
      buy: forecast - spent_buy
      outsource: forecast - spent_outsource
    at_least: 1500
    when: t <= 12
  occupancy:
    about: "Rent, or the net cost of owning"
    unit: $k
    by_option: {renew: sum(rent), buy: sum(owning)}
