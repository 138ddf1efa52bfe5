print("no mail")
