def total(order)
  order.fetch(:lines).sum
end

puts total({})
