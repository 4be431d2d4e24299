-- The 22 business questions of TPC-H, with the parameters of its validation run.

-- q1: pricing summary
select l_returnflag, l_linestatus, sum(l_quantity) as quantity, sum(l_extendedprice) as gross,
  sum(l_extendedprice * (1 - l_discount)) as net, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) as charged,
  avg(l_quantity) as mean_quantity, avg(l_extendedprice) as mean_price, avg(l_discount) as mean_discount,
  count(*) as items
from lineitem where l_shipdate <= date '1998-09-02'
group by l_returnflag, l_linestatus order by l_returnflag, l_linestatus;

-- q2: cheapest supplier
select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
from part join partsupp on p_partkey = ps_partkey join supplier on s_suppkey = ps_suppkey
  join nation on s_nationkey = n_nationkey join region on n_regionkey = r_regionkey
where p_size = 15 and p_type like '%BRASS' and r_name = 'EUROPE' and ps_supplycost = (
  select min(ps_supplycost)
  from partsupp join supplier on s_suppkey = ps_suppkey
    join nation on s_nationkey = n_nationkey join region on n_regionkey = r_regionkey
  where ps_partkey = p_partkey and r_name = 'EUROPE')
order by s_acctbal desc, n_name, s_name, p_partkey limit 100;

-- q3: shipping priority
select l_orderkey, sum(l_extendedprice * (1 - l_discount)) as revenue, o_orderdate, o_shippriority
from customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey
where c_mktsegment = 'BUILDING' and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
group by l_orderkey, o_orderdate, o_shippriority order by revenue desc, o_orderdate limit 10;

-- q4: late orders by priority
select o_orderpriority, count(*) as late
from orders
where o_orderdate >= date '1993-07-01' and o_orderdate < date '1993-10-01'
  and exists (select 1 from lineitem where l_orderkey = o_orderkey and l_commitdate < l_receiptdate)
group by o_orderpriority order by o_orderpriority;

-- q5: local suppliers
select n_name, sum(l_extendedprice * (1 - l_discount)) as revenue
from customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey
  join supplier on l_suppkey = s_suppkey and c_nationkey = s_nationkey
  join nation on s_nationkey = n_nationkey join region on n_regionkey = r_regionkey
where r_name = 'ASIA' and o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'
group by n_name order by revenue desc;

-- q6: revenue lost to discounts
select sum(l_extendedprice * l_discount) as revenue
from lineitem
where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
  and l_discount between 0.05 and 0.07 and l_quantity < 24;

-- q7: trade between two nations
select seller, buyer, shipped_in, sum(net) as revenue
from (
  select a.n_name as seller, b.n_name as buyer, extract(year from l_shipdate) as shipped_in,
    l_extendedprice * (1 - l_discount) as net
  from supplier join lineitem on s_suppkey = l_suppkey join orders on o_orderkey = l_orderkey
    join customer on c_custkey = o_custkey
    join nation a on s_nationkey = a.n_nationkey join nation b on c_nationkey = b.n_nationkey
  where (a.n_name = 'FRANCE' and b.n_name = 'GERMANY' or a.n_name = 'GERMANY' and b.n_name = 'FRANCE')
    and l_shipdate between date '1995-01-01' and date '1996-12-31') as trade
group by seller, buyer, shipped_in order by seller, buyer, shipped_in;

-- q8: market share
select ordered_in, sum(case when seller = 'BRAZIL' then net else 0 end) / sum(net) as market_share
from (
  select extract(year from o_orderdate) as ordered_in, l_extendedprice * (1 - l_discount) as net, b.n_name as seller
  from part join lineitem on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey
    join orders on l_orderkey = o_orderkey join customer on o_custkey = c_custkey
    join nation a on c_nationkey = a.n_nationkey join nation b on s_nationkey = b.n_nationkey
    join region on a.n_regionkey = r_regionkey
  where r_name = 'AMERICA' and o_orderdate between date '1995-01-01' and date '1996-12-31'
    and p_type = 'ECONOMY ANODIZED STEEL') as sales
group by ordered_in order by ordered_in;

-- q9: profit by nation
select seller, ordered_in, sum(margin) as profit
from (
  select n_name as seller, extract(year from o_orderdate) as ordered_in,
    l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity as margin
  from part join lineitem on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey
    join partsupp on ps_suppkey = l_suppkey and ps_partkey = l_partkey
    join orders on o_orderkey = l_orderkey join nation on s_nationkey = n_nationkey
  where p_name like '%green%') as sales
group by seller, ordered_in order by seller, ordered_in desc;

-- q10: returned items
select c_custkey, c_name, sum(l_extendedprice * (1 - l_discount)) as revenue, c_acctbal, n_name, c_address,
  c_phone, c_comment
from customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey
  join nation on c_nationkey = n_nationkey
where o_orderdate >= date '1993-10-01' and o_orderdate < date '1994-01-01' and l_returnflag = 'R'
group by c_custkey, c_name, c_acctbal, c_phone, n_name, c_address, c_comment order by revenue desc limit 20;

-- q11: important stock
select ps_partkey, sum(ps_supplycost * ps_availqty) as worth
from partsupp join supplier on ps_suppkey = s_suppkey join nation on s_nationkey = n_nationkey
where n_name = 'GERMANY'
group by ps_partkey
having sum(ps_supplycost * ps_availqty) > (
  select sum(ps_supplycost * ps_availqty) * 0.0001
  from partsupp join supplier on ps_suppkey = s_suppkey join nation on s_nationkey = n_nationkey
  where n_name = 'GERMANY')
order by worth desc, ps_partkey;

-- q12: late items by shipping mode
select l_shipmode,
  sum(case when o_orderpriority = '1-URGENT' or o_orderpriority = '2-HIGH' then 1 else 0 end) as urgent,
  sum(case when o_orderpriority <> '1-URGENT' and o_orderpriority <> '2-HIGH' then 1 else 0 end) as ordinary
from orders join lineitem on o_orderkey = l_orderkey
where l_shipmode in ('MAIL', 'SHIP') and l_commitdate < l_receiptdate and l_shipdate < l_commitdate
  and l_receiptdate >= date '1994-01-01' and l_receiptdate < date '1995-01-01'
group by l_shipmode order by l_shipmode;

-- q13: customers by their number of orders
select placed, count(*) as customers
from (
  select c_custkey, count(o_orderkey) as placed
  from customer left join orders on c_custkey = o_custkey and o_comment not like '%special%requests%'
  group by c_custkey) as counted
group by placed order by customers desc, placed desc;

-- q14: effect of a promotion
select 100.00 * sum(case when p_type like 'PROMO%' then l_extendedprice * (1 - l_discount) else 0 end)
  / sum(l_extendedprice * (1 - l_discount)) as promoted
from lineitem join part on l_partkey = p_partkey
where l_shipdate >= date '1995-09-01' and l_shipdate < date '1995-10-01';

-- q15: top supplier
with earned as (
  select l_suppkey as seller, sum(l_extendedprice * (1 - l_discount)) as revenue
  from lineitem where l_shipdate >= date '1996-01-01' and l_shipdate < date '1996-04-01'
  group by l_suppkey)
select s_suppkey, s_name, s_address, s_phone, revenue
from supplier join earned on s_suppkey = seller
where revenue = (select max(revenue) from earned) order by s_suppkey;

-- q16: suppliers of each kind of part
select p_brand, p_type, p_size, count(distinct ps_suppkey) as suppliers
from partsupp join part on p_partkey = ps_partkey
where p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%' and p_size in (49, 14, 23, 45, 19, 3, 36, 9)
  and ps_suppkey not in (select s_suppkey from supplier where s_comment like '%Customer%Complaints%')
group by p_brand, p_type, p_size order by suppliers desc, p_brand, p_type, p_size;

-- q17: revenue from small orders
select sum(l_extendedprice) / 7.0 as yearly
from lineitem join part on p_partkey = l_partkey
where p_brand = 'Brand#23' and p_container = 'MED BOX'
  and l_quantity < (select 0.2 * avg(l_quantity) from lineitem where l_partkey = p_partkey);

-- q18: large orders
select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) as quantity
from customer join orders on c_custkey = o_custkey join lineitem on o_orderkey = l_orderkey
where o_orderkey in (select l_orderkey from lineitem group by l_orderkey having sum(l_quantity) > 300)
group by c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice order by o_totalprice desc, o_orderdate limit 100;

-- q19: discounted revenue
select sum(l_extendedprice * (1 - l_discount)) as revenue
from lineitem join part on p_partkey = l_partkey
where l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON' and (
  p_brand = 'Brand#12' and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
    and l_quantity between 1 and 11 and p_size between 1 and 5
  or p_brand = 'Brand#23' and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
    and l_quantity between 10 and 20 and p_size between 1 and 10
  or p_brand = 'Brand#34' and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
    and l_quantity between 20 and 30 and p_size between 1 and 15);

-- q20: suppliers with excess stock
select s_name, s_address
from supplier join nation on s_nationkey = n_nationkey
where n_name = 'CANADA' and s_suppkey in (
  select ps_suppkey from partsupp
  where ps_partkey in (select p_partkey from part where p_name like 'forest%') and ps_availqty > (
    select 0.5 * sum(l_quantity) from lineitem
    where l_partkey = ps_partkey and l_suppkey = ps_suppkey
      and l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'))
order by s_name;

-- q21: suppliers who alone kept an order waiting
select s_name, count(*) as waiting
from supplier join lineitem own on s_suppkey = own.l_suppkey join orders on o_orderkey = own.l_orderkey
  join nation on s_nationkey = n_nationkey
where o_orderstatus = 'F' and own.l_receiptdate > own.l_commitdate and n_name = 'SAUDI ARABIA'
  and exists (select 1 from lineitem other where other.l_orderkey = own.l_orderkey and other.l_suppkey <> own.l_suppkey)
  and not exists (
    select 1 from lineitem late
    where late.l_orderkey = own.l_orderkey and late.l_suppkey <> own.l_suppkey
      and late.l_receiptdate > late.l_commitdate)
group by s_name order by waiting desc, s_name limit 100;

-- q22: wealthy customers with no orders
select country, count(*) as customers, sum(c_acctbal) as balance
from (
  select substring(c_phone from 1 for 2) as country, c_acctbal
  from customer
  where substring(c_phone from 1 for 2) in ('13', '31', '23', '29', '30', '18', '17')
    and c_acctbal > (
      select avg(c_acctbal) from customer
      where c_acctbal > 0.00 and substring(c_phone from 1 for 2) in ('13', '31', '23', '29', '30', '18', '17'))
    and not exists (select 1 from orders where o_custkey = c_custkey)) as idle
group by country order by country;
