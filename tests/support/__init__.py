"""What several tests share: fakes of remote services, and handles on real parts."""
