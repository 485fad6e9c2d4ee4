kstage_test(client kstage_client)
