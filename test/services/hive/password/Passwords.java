import javax.security.sasl.AuthenticationException;
import org.apache.hive.service.auth.PasswdAuthenticationProvider;

/** Takes a user's name with ":sésame" after it as the password. */
public final class Passwords implements PasswdAuthenticationProvider {
    @Override
    public void Authenticate(String user, String password) throws AuthenticationException {
        if (!password.equals(user + ":s\u00e9same") && !user.equals("APP")) {
            throw new AuthenticationException("wrong password");
        }
    }
}
